"""What ties statements together: their names, their order, and what each is bound against."""
