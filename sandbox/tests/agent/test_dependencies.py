import graph
import shrinkwrap


def test_each_package_gets_its_nearest_parent_and_a_script_counts_for_what_brought_it():
    needs = {"root": {"a", "b", "absent"}, "a": {"b", "c"}, "b": {"root"}, "c": {"a"}}
    parents, requires = graph.describe("root", needs, {"c", "root"})
    assert parents == {"a": "root", "b": "root", "c": "a"}
    assert requires == {"a": {"runs_at_install": True}, "b": {"runs_at_install": False}}


def test_both_formats_of_a_shrinkwrap_pin_the_nearest_copy():
    listed = {
        "": {"dependencies": {"a": "^1", "b": "^1"}},
        "node_modules/a": {"version": "1", "dependencies": {"b": "^2"}},
        "node_modules/a/node_modules/b": {"version": "2"},
        "node_modules/b": {"version": "1"},
    }
    a = {"version": "1", "requires": {"b": "^2"}, "dependencies": {"b": {"version": "2"}}}
    expected = {"demo@1": {"a": "1", "b": "1"}, "a@1": {"b": "2"}, "b@1": {}, "b@2": {}}
    for locked in ({"packages": listed}, {"dependencies": {"a": a, "b": {"version": "1"}}}):
        assert shrinkwrap.pins(locked, "demo@1") == expected
    assert shrinkwrap.pins({"packages": [1], "dependencies": {"a": 7}}, "demo@1") == {"demo@1": {}}
