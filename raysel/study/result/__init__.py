"""What a finished study is."""
