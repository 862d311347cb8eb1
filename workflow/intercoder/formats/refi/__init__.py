"""REFI-QDA, the format in which NVivo, ATLAS.ti and MAXQDA exchange projects."""
