"""What each rule does, and where its files lie."""
