"""What a study is: config, codebook, answer types, units and ratings."""
