"""Local jobs run in forks of one process that has loaded the libraries, which saves seconds each."""
