"""A Griffe extension that finds the public names which reading the source alone would miss."""

from griffe import Extension


class Exports(Extension):
    def on_module_members(self, *, mod, **_):
        imported = {name: member for name, member in mod.members.items() if member.is_alias}
        own = {name: x for name, x in imported.items() if x.target_path.startswith("animatry.")}
        if mod.path == "animatry":  # whose __all__ is computed, since it imports on first use
            mod.exports = sorted(own)
        for name, member in own.items():
            # A function that is named after its module is about to lose its key to that module.
            if member.target_path == f"{mod.path}.{name}.{name}":
                mod.members[f"{name}()"] = member
