"""Serves a fish to agents by the Model Context Protocol. Its tools are the operations that declare one."""
