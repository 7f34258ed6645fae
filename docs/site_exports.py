"""A Griffe extension that decides what the Python reference shows."""

from griffe import Extension


class Exports(Extension):
    def on_module_members(self, *, mod, **_):
        """Find the public names that reading the source alone would miss."""
        imported = {name: member for name, member in mod.members.items() if member.is_alias}
        own = {name: x for name, x in imported.items() if x.target_path.startswith("animatry.")}
        if mod.path == "animatry":  # whose __all__ is computed, since it imports on first use
            mod.exports = sorted(own)
        for name, member in own.items():
            # A function that is named after its module is about to lose its key to that module.
            if member.target_path == f"{mod.path}.{name}.{name}":
                mod.members[f"{name}()"] = member

    def on_class(self, *, cls, **_):
        """What overrides a base's member, and has no docstring, is as that base describes it."""
        for name, member in list(cls.members.items()):
            originals = [base.members[name] for base in cls.mro() if name in base.members]
            described = [original.docstring for original in originals if original.docstring]
            if member.docstring or not described:
                continue
            if member.is_function or "property" in member.labels:
                del cls.members[name]
            else:  # whose value is worth seeing
                member.docstring = described[0]
