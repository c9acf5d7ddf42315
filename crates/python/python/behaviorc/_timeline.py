"""The timeline page, in a notebook."""

import html
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Timeline:
    """One page with a timeline of each session. It uses no network."""

    html: str = field(repr=False)
    """The whole page, to be saved as a file in UTF-8."""

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and keys apart from the notebook's.
        style = "width: 100%; height: 640px; border: 0"
        page = html.escape(self.html)
        return f'<iframe title="Timeline" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
