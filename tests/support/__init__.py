"""What the harness's tests share."""
