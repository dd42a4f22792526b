"""What has been spent."""
