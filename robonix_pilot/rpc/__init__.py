"""gRPC plumbing: channels, servers, access and descriptors."""
