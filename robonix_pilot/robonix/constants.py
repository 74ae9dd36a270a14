"""The numbers and contract ids of Robonix's protocol."""

import enum

PILOT = "robonix/system/pilot"
PILOT_HEALTH = "robonix/system/pilot/get_health"
EXECUTOR = "robonix/system/executor"  # a namespace; in A and A2 also the contract that executes
EXECUTE = "robonix/system/executor/execute"
CONTROL_PLAN = "robonix/system/executor/control_plan"
LIST_ACTIVE_PLANS = "robonix/system/executor/list_active_plans"
CANCEL_ALL_PLANS = "robonix/system/executor/cancel_all_plans"
EXECUTOR_HEALTH = "robonix/system/executor/get_health"
SOMA_YAML = "robonix/system/soma/get_yaml"
DRIVER = "robonix/lifecycle/driver"


class Transport(enum.IntEnum):
    UNSPECIFIED = 0
    GRPC = 1
    ROS2 = 2
    MCP = 3


class Kind(enum.IntEnum):
    UNSPECIFIED = 0
    PRIMITIVE = 1
    SERVICE = 2
    SKILL = 3


class Lifecycle(enum.IntEnum):
    UNSPECIFIED = 0
    REGISTERED = 1
    INACTIVE = 2
    ACTIVE = 3
    ERROR = 4
    TERMINATED = 5


class DriverCommand(enum.IntEnum):
    INIT = 0
    ACTIVATE = 1
    DEACTIVATE = 2
    SHUTDOWN = 3


class NodeKind(enum.IntEnum):
    SEQUENCE = 0
    PARALLEL = 1
    DO = 2


class NodeState(enum.IntEnum):
    PENDING = 0
    RUNNING = 1
    SUCCEEDED = 2
    FAILED = 3
    CANCELED = 4
    TIMEOUT = 5
    PAUSED = 6


class ExecutorEvent(enum.IntEnum):
    STARTED = 0
    NODE_STATE = 1  # in A and A2: a call's result
    COMPLETE = 2


class PilotEvent(enum.IntEnum):
    TEXT_CHUNK = 0
    PLAN = 1
    BATCH_RESULT = 2
    STATUS = 3
    FINAL_TEXT = 4
    NODE_STATE = 5
    TASK_STATE = 6


class SessionState(enum.IntEnum):
    ACTIVE = 0
    COMPLETED = 1
    FAILED = 2
    WAITING_INPUT = 3
