"""What programs and the command line call."""
