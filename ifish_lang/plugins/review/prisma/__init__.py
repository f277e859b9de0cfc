"""Draws the PRISMA 2020 flow diagram from the `screening` record."""
