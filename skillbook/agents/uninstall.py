"""Take out what `install` put in. The book, and the sessions in its queue, stay."""

from skillbook.agents import entries, gateway
from skillbook.agents.hosts import HOSTS, Host
from skillbook.agents.permissions import tool_permission
from skillbook.agents.site import Site
from skillbook.agents.wiring import Change, Report, Wiring
from skillbook.learning.models.user_settings import load_user_settings, save_model, settings_file
from skillbook.links import folders as links


def uninstall(site: Site, host: Host, *, dry_run: bool = False) -> Report:
    wiring, report = Wiring(site, host), Report(host.name, site.scope, dry_run)
    skills, receipt = wiring.places.skills, wiring.receipt
    _remove_entries(wiring)
    report.changes = [change for change in wiring.file_changes() if change.action != "keep"]
    if not dry_run:
        wiring.save_files()
    if store := wiring.installed_store():
        report.book = store.root
        for name in sorted(links.remove_agent(store, skills, host.name, dry_run=dry_run)):
            report.changes.append(Change("remove", site.shown(skills / name), "link"))
    was_installed = receipt.agents.pop(host.name, None) or report.changes
    sharers = (site.places(HOSTS[name]).skills for name in receipt.agents if name in HOSTS)
    if was_installed and skills.resolve() not in [folder.resolve() for folder in sharers]:
        receipt.hidden.discard(site.name_of(skills.resolve() / gateway.NAME))
        if gateway.is_present(skills):
            shown = site.shown(skills / gateway.NAME)
            report.changes.append(Change("remove", shown, "gateway skill"))
            if not dry_run:
                gateway.remove(skills)
    if was_installed and not dry_run:
        _tidy(wiring)
    if was_installed and not receipt.agents:
        _forget_model(site, report)
    return report


def _forget_model(site: Site, report: Report) -> None:
    """Consent ends with the last agent that it could apply to."""
    book = None if site.user_wide else report.book
    name = load_user_settings().model_for(book) if book or site.user_wide else None
    if name:
        report.changes.append(Change("update", str(settings_file()), f"forget the model {name}"))
        if not report.dry_run:
            save_model(book, None)


def _withdraw_permission(wiring: Wiring) -> None:
    """One that the user gave is theirs. With no record of the install, it is taken for ours."""
    name, receipt = wiring.host.name, wiring.receipt
    ours = name in receipt.permitted or (name not in receipt.agents and wiring.server_words())
    if ours and (permission := tool_permission(wiring)):
        permission.withdraw()
    receipt.permitted.discard(name)


def _remove_entries(wiring: Wiring) -> None:
    _withdraw_permission(wiring)
    for place in wiring.places.servers:
        file = wiring.files[place.path]
        if entries.is_own_server(entries.server_command(file, place)):
            file.remove((place.table, entries.NAME))
            if wiring.needs_approval and wiring.places.hooks:
                settings = wiring.files[wiring.places.hooks]
                entries.remove_from_list(settings, entries.APPROVED, entries.NAME)
    if wiring.places.hooks:
        entries.remove_hooks(wiring.files[wiring.places.hooks], wiring.host)
    kept = wiring.receipt.found_empty
    for file, keys in wiring.containers:
        if file.changed and file.get(keys) in ({}, []) and wiring.label(file, keys) not in kept:
            file.remove(keys)
    for file in wiring.files.values():
        ours = wiring.label(file) not in kept and not file.path.is_symlink()
        file.deleted = file.changed and file.is_blank and ours


def _tidy(wiring: Wiring) -> None:
    site, receipt = wiring.site, wiring.receipt
    receipt.hidden -= {site.name_of(file.target) for file in wiring.files.values()}
    if not receipt.agents:
        receipt.hidden.clear()
    for folder in (wiring.places.skills / gateway.NAME, *(path.parent for path in wiring.files)):
        site.remove_empty_folders(folder, receipt)
    wiring.save_receipt()
