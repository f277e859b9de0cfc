"""The declarations of the base's operations. They import no implementation, so that help comes at once."""
