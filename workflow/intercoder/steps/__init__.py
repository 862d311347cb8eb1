"""What each rule does."""
