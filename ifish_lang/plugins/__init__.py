"""The bundled plug-ins. Each package here is found and loaded through the same hooks as anyone else's."""
