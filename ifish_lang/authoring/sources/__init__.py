"""The sources of a service: each turns what the user has, such as a URL or a document, into a request."""
