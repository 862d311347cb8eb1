from intercoder.jobs.improve import Wishes, improve_codebook

__all__ = ["Wishes", "improve_codebook"]
