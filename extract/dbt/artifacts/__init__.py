"""What dbt has left behind: its manifest, with compiled SQL, and its catalog."""
