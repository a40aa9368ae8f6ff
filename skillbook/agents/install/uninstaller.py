"""Take out what `install` put in. The book, and the sessions in its queue, stay."""

from skillbook.agents.hosts import HOSTS, Host
from skillbook.agents.install import entries, gateway
from skillbook.agents.install.agent_setup import AgentSetup, InstallChange, InstallReport
from skillbook.agents.install.permissions import tool_permission
from skillbook.agents.install.target import InstallTarget
from skillbook.learning.llm.user_settings import load_user_settings, save_model, settings_file
from skillbook.links import folders as links


def uninstall(target: InstallTarget, host: Host, *, dry_run: bool = False) -> InstallReport:
    setup, report = AgentSetup(target, host), InstallReport(host.name, target.scope, dry_run)
    skills, manifest = setup.places.skills, setup.manifest
    _remove_entries(setup)
    report.changes = [change for change in setup.file_changes() if change.action != "keep"]
    if not dry_run:
        setup.save_files()
    if store := setup.installed_store():
        report.book = store.root
        for name in sorted(links.remove_agent(store, skills, host.name, dry_run=dry_run)):
            report.changes.append(InstallChange("remove", target.shown(skills / name), "link"))
    was_installed = manifest.agents.pop(host.name, None) or report.changes
    sharers = (target.places(HOSTS[name]).skills for name in manifest.agents if name in HOSTS)
    if was_installed and skills.resolve() not in [folder.resolve() for folder in sharers]:
        manifest.hidden.discard(target.name_of(skills.resolve() / gateway.NAME))
        if gateway.is_present(skills):
            shown = target.shown(skills / gateway.NAME)
            report.changes.append(InstallChange("remove", shown, "gateway skill"))
            if not dry_run:
                gateway.remove(skills)
    if was_installed and not dry_run:
        _tidy(setup)
    if was_installed and not manifest.agents:
        _forget_model(target, report)
    return report


def _forget_model(target: InstallTarget, report: InstallReport) -> None:
    """Consent ends with the last agent that it could apply to."""
    book = None if target.user_wide else report.book
    name = load_user_settings().model_for(book) if book or target.user_wide else None
    if name:
        report.changes.append(
            InstallChange("update", str(settings_file()), f"forget your choice of model: {name}")
        )
        if not report.dry_run:
            save_model(book, None)


def _withdraw_permission(setup: AgentSetup) -> None:
    """One that the user gave is theirs. With no record of the install, it is taken for ours."""
    name, manifest = setup.host.name, setup.manifest
    ours = name in manifest.permitted or (name not in manifest.agents and setup.server_words())
    if ours and (permission := tool_permission(setup)):
        permission.withdraw()
    manifest.permitted.discard(name)


def _remove_entries(setup: AgentSetup) -> None:
    _withdraw_permission(setup)
    for place in setup.places.servers:
        file = setup.files[place.path]
        if entries.is_own_server(entries.server_command(file, place)):
            entries.remove_server(file, place)
            if setup.needs_approval:
                entries.remove_from_list(setup.hooks_file, entries.APPROVED, entries.NAME)
    hooks = setup.hooks_file
    entries.remove_hooks(hooks, setup.host)
    kept = setup.manifest.found_empty
    for file, keys in setup.containers:
        if file.changed and file.get(keys) in ({}, []) and setup.label(file, keys) not in kept:
            file.remove(keys)
    only_version = hooks.changed and list(hooks.get(())) == [*entries.VERSION]
    if only_version and setup.label(hooks, entries.VERSION) not in kept:
        hooks.remove(entries.VERSION)
    for file in setup.files.values():
        ours = setup.label(file) not in kept and not file.path.is_symlink()
        file.deleted = file.changed and file.is_blank and ours


def _tidy(setup: AgentSetup) -> None:
    target, manifest = setup.target, setup.manifest
    manifest.hidden -= {target.name_of(file.target) for file in setup.files.values()}
    if not manifest.agents:
        manifest.hidden.clear()
    for folder in (setup.places.skills / gateway.NAME, *(path.parent for path in setup.files)):
        target.remove_empty_folders(folder, manifest)
    setup.save_manifest()
