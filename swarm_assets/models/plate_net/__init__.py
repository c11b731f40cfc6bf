"""The bundled network: colony and ring boundaries in one small pass over the polar image."""
