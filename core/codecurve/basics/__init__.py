"""What every layer needs: errors, arrays, files and memory."""
