"""The Data page's menu that names the subjects, or says that there are none."""

from dashboard.controls import widgets
from dashboard.controls.reshaping import reread
from dashboard.session.state import Session
from dashboard.session.work import File
from pca_core.data.dataset import NAME_GROUPS, RUNS
from pca_core.reading.options import ReadOptions

# Numbers, so that no column's name can be taken for one of them.
_FOUND, _NONE = 0, 1
_MOST_OFFERED = 200
_ABOUT = (
    "The mouse, patient or sample that several rows were measured on. Rows of one subject are not "
    "independent, so chance is judged by subjects. To offer a measurement here, make it an ID."
)


def menu(session: Session, file: File, options: ReadOptions) -> None:
    data = session.data
    found = f"Automatic: {data.subject or 'none found'}" if options.subject is None else "Automatic"
    choices: dict[int | str, str] = {_FOUND: found, _NONE: "None: the rows are independent"}
    made = {RUNS: data.origin.run_length, NAME_GROUPS: data.origin.name_pattern}
    choices |= {name: name for name in data.labels[:_MOST_OFFERED] if not made.get(name)}
    if options.subject:
        choices[options.subject] = options.subject

    def change(chosen: int | str) -> None:
        subject = None if chosen == _FOUND else False if chosen == _NONE else chosen
        reread(session, file, options, subject=subject)

    chosen = _FOUND if options.subject is None else options.subject or _NONE
    widgets.menu("Subject", "subject", choices, chosen, change, help=_ABOUT)
