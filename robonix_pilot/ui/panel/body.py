"""The middle of the panel: one task with its reply and plan, the picture, and the recent tasks."""

from __future__ import annotations

from robonix_pilot.msg import Status, TaskResult, TaskStatus
from robonix_pilot.ui.panel import wording
from robonix_pilot.ui.panel.pictures import PictureViewer
from robonix_pilot.ui.panel.qt import QtCore, QtGui, QtWidgets
from robonix_pilot.ui.panel.rows import RowList
from robonix_pilot.ui.panel.widgets import GAP, Caption, NoticeBox, Paragraph, Policy, font, stack
from robonix_pilot.ui.panel.wording import Row
from robonix_pilot.ui.wording import cause_of

_TWO_COLUMNS_FROM = 38  # line heights


class TaskPane(QtWidgets.QScrollArea):
    """It shows the task in front, or one that was picked from the list until a new one starts."""

    def __init__(self) -> None:
        super().__init__()
        self.verdicts: dict[str, int] = {}  # by task
        self._status = Status()
        self._now = 0.0
        self._live = self._wide = True
        self._picked = ""
        self.heading = Caption(heading=True)
        self.back = QtWidgets.QToolButton()
        self.back.setText("Back to the current task")
        self.task = Paragraph(3)
        self.task.setFont(font(self.font(), 1.2, bold=True))
        self.reply = Paragraph(8, follow=True)
        self.cause = NoticeBox()
        self.plan = RowList("No steps yet")
        self.pictures = PictureViewer()
        self.recent = RowList("No tasks yet")

        top = stack(self.heading, self.back, across=True)
        main = stack(top, self.task, self.reply, self.cause)
        main.addSpacing(GAP // 2)
        main.addWidget(Caption("Plan", heading=True))
        main.addWidget(self.plan)
        side = stack(self.pictures, Caption("Recent tasks", heading=True), self.recent)
        side.setStretchFactor(self.pictures, 3)
        side.setStretchFactor(self.recent, 2)
        self._columns = stack(main, side, across=True)
        self._columns.setSpacing(GAP + GAP // 2)
        page = QtWidgets.QWidget()
        page.setLayout(self._columns)
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setFrameShape(QtWidgets.QFrame.Shape.NoFrame)
        self.setSizePolicy(Policy.Expanding, Policy.Expanding)

        self.recent.clicked.connect(self._pick)
        self.recent.activated.connect(self._pick)
        self.back.clicked.connect(self._unpick)
        self._draw()

    def follow(self, status: Status, now: float, *, live: bool) -> None:
        """`now` is on the pilot's clock."""
        if status.task_id != self._status.task_id:
            self._picked = ""
        self._status, self._now, self._live = status, now, live
        self._draw()

    def resizeEvent(self, event: QtGui.QResizeEvent) -> None:
        line, direction = self.fontMetrics().height(), QtWidgets.QBoxLayout.Direction
        wide = self._wide = self.width() >= _TWO_COLUMNS_FROM * line
        self._columns.setDirection(direction.LeftToRight if wide else direction.TopToBottom)
        self._columns.setStretch(0, 3 if wide else 0)
        self._columns.setStretch(1, 2 if wide else 1)
        self.pictures.canvas.setMinimumHeight((4 if wide else 9) * line)
        self._draw()
        super().resizeEvent(event)

    def _pick(self, index: QtCore.QModelIndex) -> None:
        self._picked = self.recent.rows[index.row()].key
        self._draw()
        self.verticalScrollBar().setValue(0)

    def _unpick(self) -> None:
        self._picked = ""
        self._draw()

    def _draw(self) -> None:
        status = self._status
        tasks = {wording.key(task): task for task in reversed(status.tasks)}
        front = wording.key(status)
        shown = self._picked if self._picked in tasks else front
        self._list(
            self.recent,
            [wording.task_row(t, self._now, self.verdicts.get(k)) for k, t in tasks.items()],
            shown,
        )
        self.back.setVisible(shown != front)
        self._draw_task(tasks.get(shown, TaskStatus()))

    def _list(self, view: RowList, rows: list[Row], marked: str) -> None:
        view.show_rows(rows if self._live else [wording.last_seen(row) for row in rows], marked)
        view.fit(1 if self._wide else 6)  # one column scrolls as a whole, so it squeezes nothing

    def _draw_task(self, task: TaskStatus) -> None:
        session = wording.session(task.session_id or "default")
        self.heading.setText(wording.one_line(f"Task · {session}" if session else "Task"))
        self.task.show_text(task.text or ("(no text)" if task.task_id else "None yet"))
        self.reply.show_text(task.reply.strip())
        noteworthy = task.state == Status.COMPLETED or task.error_code not in (
            TaskResult.NONE,
            TaskResult.ABORTED,
        )
        tone = wording.label_of(task).tone
        self.cause.say(cause_of(task.message) if noteworthy else "", tone)

        steps = [wording.step_row(call, self._now) for call in task.calls]
        live = [row.key for row in steps if row.label.ongoing]
        before = self.plan.marked
        self._list(self.plan, steps, live[-1] if live else "")
        if live and live[-1] != before:
            self.plan.scrollToItem(self.plan.item([row.key for row in steps].index(live[-1])))
