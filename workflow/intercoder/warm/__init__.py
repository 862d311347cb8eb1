"""Local jobs run in forks of one process that has the libraries loaded: it saves seconds each."""
