"""Tables that are not laid out with a row for each case, and how they get one."""
