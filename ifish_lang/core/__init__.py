"""The model, the loop and its interfaces. Start with loop.py, then interfaces.py, work.py and context.py."""
