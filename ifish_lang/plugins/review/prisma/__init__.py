"""The PRISMA 2020 flow diagram, drawn from the `screening` record."""
