"""Proposes records, fields and paging from replies. Example values only rank the proposals."""
