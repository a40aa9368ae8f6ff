"""Take out what `install` put in. The book, and the sessions in its queue, stay."""

from skillbook.agents import entries, gateway
from skillbook.agents.hosts import HOSTS, Host
from skillbook.agents.site import Site
from skillbook.agents.wiring import Change, Report, Wiring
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
    return report


def _remove_entries(wiring: Wiring) -> None:
    for place in wiring.places.servers:
        file = wiring.files[place.path]
        if entries.is_own_server(entries.server_command(file, place)):
            file.remove((place.table, entries.NAME))
            if wiring.needs_approval and wiring.places.hooks:
                entries.withdraw_approval(wiring.files[wiring.places.hooks])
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
