"""Which files a repository has, their text, and whether they have changed."""
