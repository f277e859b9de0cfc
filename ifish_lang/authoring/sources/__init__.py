"""Holds the sources of a service. Each turns what the user has, such as a URL or a document, into a request."""
