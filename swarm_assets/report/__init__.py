"""What people look at: overlays, figures, pages and exports."""
