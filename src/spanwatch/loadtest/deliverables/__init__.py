"""What a client asks of a load test, besides its verdict."""
