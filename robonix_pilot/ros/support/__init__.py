"""Joins rclpy, which runs on threads of its own, to the one asyncio loop."""
