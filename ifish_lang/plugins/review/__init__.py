"""Literature reviews: citation files, screening and the PRISMA counts."""
