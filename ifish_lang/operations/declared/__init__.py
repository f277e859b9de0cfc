"""Declares the base's operations. The declarations import no implementation, so that help comes at once."""
