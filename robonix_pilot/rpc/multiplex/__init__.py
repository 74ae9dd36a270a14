"""Ordinary gRPC calls, carried on one lasting stream between the pilot and its own executor.

gRPC's asyncio layer passes each step of a call through another thread: its headers, each message
and its status. On a stream that is already open, all that is ready leaves in one step.
"""
