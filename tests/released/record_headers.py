"""Writes, for each installed header, a source that includes it alone and uses all that it declares.

The sources call each function as a program would, so a later release may change a signature in any way that keeps
such calls compiling and linking.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

from clang.cindex import AccessSpecifier, AvailabilityKind, Cursor, CursorKind, Index, TokenKind, TypeKind

CLASSES = (CursorKind.CLASS_DECL, CursorKind.STRUCT_DECL)
numbers = itertools.count()


def public_declarations(unit: Cursor) -> Iterator[Cursor]:
    for namespace in unit.get_children():
        if namespace.kind == CursorKind.NAMESPACE and namespace.spelling == "headlight":
            for member in namespace.get_children():
                is_forward = member.kind in CLASSES and not member.is_definition()
                if member.kind != CursorKind.NAMESPACE and not is_forward and member.semantic_parent == namespace:
                    yield member


def has_default(parameter: Cursor) -> bool:
    return any(token.kind == TokenKind.PUNCTUATION and token.spelling == "=" for token in parameter.get_tokens())


def passed(values: list[Cursor]) -> tuple[list[str], list[str]]:
    """Parameters of the same types as these, and the arguments that hand them on."""
    parameters = [f"Type<{value.type.spelling}> a{i}" for i, value in enumerate(values)]
    is_reference = [value.type.kind == TypeKind.LVALUEREFERENCE for value in values]
    return parameters, [f"a{i}" if reference else f"std::move(a{i})" for i, reference in enumerate(is_reference)]


def calls(function: Cursor) -> Iterator[tuple[list[str], str]]:
    """With every argument, and with the required ones alone."""
    every = list(function.get_arguments())
    for count in sorted({len(every), sum(not has_default(parameter) for parameter in every)}):
        parameters, arguments = passed(every[:count])
        yield parameters, ", ".join(arguments)


def use(result: str, parameters: list[str], expression: str) -> str:
    return f"Type<{result}> use_{next(numbers)}({', '.join(parameters)}) {{ return {expression}; }}"


def uses_of_method(owner: str, method: Cursor) -> Iterator[str]:
    receiver = f"{'const ' * method.is_const_method()}{owner}& self"
    for parameters, arguments in calls(method):
        call = f"self == {arguments}" if method.spelling == "operator==" else f"self.{method.spelling}({arguments})"
        yield use(method.result_type.spelling, [receiver, *parameters], call)


def subclass(owner: str, members: list[Cursor]) -> Iterator[str]:
    """Overrides the virtual methods, and names the protected members and the templates."""
    body = []
    for member in members:
        is_protected = member.access_specifier == AccessSpecifier.PROTECTED
        if member.kind == CursorKind.CXX_METHOD and member.is_virtual_method():
            types = ", ".join(parameter.type.spelling for parameter in member.get_arguments())
            const = " const" * member.is_const_method()
            body.append(f"{member.result_type.spelling} {member.spelling}({types}){const} override;")
        elif member.kind == CursorKind.CXX_METHOD and is_protected:
            for parameters, arguments in calls(member):
                body.append(use(member.result_type.spelling, parameters, f"{member.spelling}({arguments})"))
        elif member.kind == CursorKind.FUNCTION_TEMPLATE or (member.kind == CursorKind.FIELD_DECL and is_protected):
            body.append(f"using {owner}::{member.spelling};")
    if body:
        yield f"struct Subclass{next(numbers)} : {owner} {{ {' '.join(dict.fromkeys(body))} }};"


def uses_of_class(declaration: Cursor) -> Iterator[str]:
    owner = declaration.type.spelling
    children = list(declaration.get_children())
    members = [child for child in children if child.access_specifier != AccessSpecifier.PRIVATE]
    yield f"static_assert(sizeof({owner}) > 0);"
    yield from subclass(owner, members)
    for member in members:
        if member.access_specifier != AccessSpecifier.PUBLIC or member.availability != AvailabilityKind.AVAILABLE:
            continue
        if member.kind == CursorKind.CXX_METHOD:
            yield from uses_of_method(owner, member)
        elif member.kind == CursorKind.CONSTRUCTOR and not declaration.is_abstract_record():
            for parameters, arguments in calls(member):
                yield use(owner, parameters, f"{owner}({arguments})")
        elif member.kind == CursorKind.FIELD_DECL:
            yield use(f"{member.type.spelling}&".replace("&&", "&"), [f"{owner}& self"], f"self.{member.spelling}")
        elif member.kind == CursorKind.CXX_BASE_SPECIFIER:
            yield f"static_assert(std::derived_from<{owner}, {member.type.spelling}>);"
        elif member.kind == CursorKind.TYPE_ALIAS_DECL:
            yield f"using Alias{next(numbers)} = {owner}::{member.spelling};"
        elif member.kind == CursorKind.VAR_DECL:
            yield use(member.type.spelling.removeprefix("const "), [], f"{owner}::{member.spelling}")
        elif member.kind in (*CLASSES, CursorKind.ENUM_DECL) and member.is_definition():
            yield f"using {member.spelling} = {member.type.spelling};"  # as template arguments spell it
            yield from uses_of(member)

    fields = [child for child in children if child.kind == CursorKind.FIELD_DECL]
    is_plain = not any(child.kind in (CursorKind.CONSTRUCTOR, CursorKind.CXX_BASE_SPECIFIER) for child in children)
    if fields and is_plain and all(field.access_specifier == AccessSpecifier.PUBLIC for field in fields):
        parameters, values = passed(fields)
        named = [f".{field.spelling} = {value}" for field, value in zip(fields, values, strict=True)]
        yield from (use(owner, parameters, f"{{{', '.join(form)}}}") for form in (values, named))


def uses_of(declaration: Cursor) -> Iterator[str]:
    if declaration.kind == CursorKind.FUNCTION_DECL:
        for parameters, arguments in calls(declaration):
            yield use(declaration.result_type.spelling, parameters, f"headlight::{declaration.spelling}({arguments})")
    elif declaration.kind in CLASSES:
        yield from uses_of_class(declaration)
    elif declaration.kind == CursorKind.ENUM_DECL:
        owner = declaration.type.spelling
        yield from (use(owner, [], f"{owner}::{value.spelling}") for value in declaration.get_children())
    elif declaration.spelling:
        yield f"using headlight::{declaration.spelling};"


def source_for(header: Path, include: Path) -> str:
    unit = Index.create().parse(str(header), ["-x", "c++-header", "-std=c++20", f"-I{include}"])
    if problems := [str(problem) for problem in unit.diagnostics if problem.severity >= problem.Error]:
        raise RuntimeError("\n".join(problems))
    own: list[str] = []
    brought_in: dict[str, str] = {}  # one name from each header that this one includes
    for declaration in public_declarations(unit.cursor):
        if declaration.location.file.name == str(header):
            own.extend(uses_of(declaration))
        elif declaration.spelling:
            brought_in.setdefault(declaration.location.file.name, f"using headlight::{declaration.spelling};")

    name = header.relative_to(include)
    namespace = "released_" + "_".join(name.with_suffix("").parts[1:])
    alias = "template <class T> using Type = T;"
    opening = [f"#include <{name}>", "", f"namespace headlight::{namespace} {{", alias]
    return "\n".join([*opening, *dict.fromkeys([*brought_in.values(), *own]), "}", ""])


def record_headers(include: Path, out: Path) -> None:
    for header in sorted(include.glob("headlight/**/*.h")):
        source = out / header.relative_to(include / "headlight").with_suffix(".cpp")
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(source_for(header, include))
