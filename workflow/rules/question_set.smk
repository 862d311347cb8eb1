# Question sets.
