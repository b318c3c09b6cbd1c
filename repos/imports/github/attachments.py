"""Copies the files that were uploaded into the source's texts, and rewrites the links to them."""

import mimetypes
import re
from contextlib import suppress
from email.message import Message
from uuid import NAMESPACE_URL, UUID, uuid5

from django.conf import settings
from yarl import URL

from forge import outbound
from forge.accounts.models import User
from forge.errors import TooLarge
from forge.storage.sizes import format_size
from repos.imports import report
from repos.imports.addresses import GITHUB_HOSTS
from repos.imports.github.client import CALL_SECONDS, MAX_REDIRECTS
from repos.imports.models import SourceRow
from repos.imports.source import AGENT, require_success
from repos.imports.steps import Failure, Run
from repos.issues.models import Attachment
from repos.repositories.models import count_bytes
from repos.repositories.uploads import received

KIND = "attachments"
MAX_BYTES = 100 << 20  # GitHub's limit, for a video.
KEY = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
NAME = r"[\w%+~-](?:[\w.%+~-]*[\w%+~-])?"
PATHS = (
    rf"(?:user-attachments/assets|attachments|storage/user/\d+/files)/{KEY}",
    rf"{NAME}/{NAME}/assets/\d+/{KEY}",
    rf"(?:user-attachments|{NAME}/{NAME})/files/\d+/{NAME}",
)
OLD_IMAGES = rf"https://user-images\.githubusercontent\.com/\d+/{NAME}"


class Attachments:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.origin = URL(run.job.url).origin()
        # The source may call itself by another name than the one that it was reached by.
        origins = {str(self.origin), run.job.learnt.get("origin", str(self.origin))}
        own = f"(?:{'|'.join(map(re.escape, origins))})(?P<path>/(?:{'|'.join(PATHS)}))"
        self.link = re.compile(f"{own}|{OLD_IMAGES}" if self.origin.host in GITHUB_HOSTS else own)
        self.rows = SourceRow.objects.filter(job=run.job, kind=SourceRow.Kind.ATTACHMENT)

    def copy(self, text: str, uploader: User) -> None:
        """Call this outside any transaction. One that fails is tried once in each round."""
        for url in dict.fromkeys(map(self._url, self.link.finditer(text))):
            row = self.rows.filter(source_id=self._id(url)).first()
            if row and (row.local_id or row.round == self.run.job.round):
                continue
            attachment, why = None, ""
            try:
                attachment = self._download(url, uploader)
            except (Failure, TooLarge, outbound.CallFailed) as error:
                why = f"Its link still leads to the source. {error}"
            with self.run.checkpoint() as repository:
                self.rows.update_or_create(
                    job=self.run.job,
                    kind=SourceRow.Kind.ATTACHMENT,
                    source_id=self._id(url),
                    defaults={"local_id": int(bool(attachment)), "round": self.run.job.round},
                )
                if attachment:
                    attachment.save(force_insert=True)
                    count_bytes(repository, attachment.size)
                    report.withdraw(self.run, KIND, url)
                else:
                    report.leave(self.run, KIND, url, why)

    def rewritten(self, text: str) -> str:
        def link(match: re.Match[str]) -> str:
            url = self._url(match)
            if not self.rows.filter(source_id=self._id(url), local_id=1).exists():
                return match[0]
            return settings.FORGE_URL + Attachment(pk=self._key(url)).get_absolute_url()

        return self.link.sub(link, text)

    def _url(self, match: re.Match[str]) -> str:
        return f"{self.origin}{match['path']}" if match["path"] else match[0]

    def _key(self, url: str) -> UUID:
        """It is the same after a kill, so the file is then replaced and not doubled."""
        return uuid5(NAMESPACE_URL, f"{self.run.job.pk} {self.run.job.created_at} {url}")

    def _id(self, url: str) -> int:
        return self._key(url).int >> 65

    def _download(self, url: str, uploader: User) -> Attachment:
        run, headers = self.run, dict(AGENT)
        # In a public repository anyone can write a link to a file that only the token may read.
        is_private = run.job.learnt.get("is_private")
        if is_private and run.credentials and url.startswith(f"{self.origin}/"):
            headers["Authorization"] = f"Bearer {run.credentials.secret}"
        run.report(f"Copying {url}", run.job.done, run.job.total)
        with outbound.request(
            "GET", url, headers, redirects=MAX_REDIRECTS, seconds=CALL_SECONDS
        ) as answer:
            name = _name_of(url, answer)
            is_page = answer.headers.get("content-type", "").startswith("text/html")
            if answer.status in (401, 403, 404, 410) or (
                answer.status == 200 and is_page and not url.endswith((".html", ".htm"))
            ):
                raise outbound.CallFailed("It is gone, or the token may not read it.")
            require_success(run, answer)
            too_large = TooLarge(f"It is over {format_size(MAX_BYTES)}.")
            with received(
                run.repository, answer.chunks, limit=MAX_BYTES, too_large=too_large
            ) as upload:
                attachment = Attachment(
                    pk=self._key(url),
                    repository=run.repository,
                    uploader=uploader,
                    name=name,
                    size=upload.size,
                    sha256=upload.sha256,
                )
                attachment.path.unlink(missing_ok=True)
                upload.keep(attachment.path)
        return attachment


def _name_of(url: str, answer: outbound.Answer) -> str:
    """Its ending decides whether it is shown as a picture."""
    headers, name = Message(), URL(url).name
    with suppress(ValueError, LookupError):
        headers["Content-Disposition"] = answer.headers.get("content-disposition", "")
        name = headers.get_filename() or name
    if "." not in name:
        media_type = answer.headers.get("content-type", "").partition(";")[0]
        name += mimetypes.guess_extension(media_type) or ""
    return "".join(filter(str.isprintable, name))[-255:] or "file"
