"""Generates the first-order mutants of a program."""

import ast
import copy

ARITHMETIC = [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow]
COMPARISONS = [ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn]
SIMILAR_NAMES = [
    {"sum", "mean", "median", "max", "min"},
    {"std", "var", "mean"},
    {"log", "log2", "log10", "log1p", "sqrt"},
    {"sqrt", "abs", "square"},
    {"all", "any"},
    {"ones", "zeros"},
    {"corrcoef", "cov"},
    {"column_stack", "vstack", "hstack"},
    {"count", "index"},
    {"div", "mul"},
    {"sorted", "list", "set"},
]
WRAPPERS = ["abs({})", "-({})", "np.round({}, 2)"]


def generate_mutants(source):
    """Return the source of each distinct mutant of `source`, sorted."""
    tree = ast.parse(source)
    names = sorted(
        {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        | {
            node.id
            for node in ast.walk(tree)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }
    )
    sources = {ast.unparse(mutant) for mutant in _mutate_tree(tree, names)}
    return sorted(sources - {ast.unparse(tree)})


def _mutate_tree(node, names):
    yield from _mutate_node(node, names)
    for field, value in ast.iter_fields(node):
        if isinstance(value, ast.AST):
            yield from (
                _replace_fields(node, **{field: mutant}) for mutant in _mutate_tree(value, names)
            )
        elif isinstance(value, list):
            for index, item in enumerate(value):
                for mutant in _mutate_tree(item, names) if isinstance(item, ast.AST) else ():
                    yield _replace_fields(
                        node, **{field: [*value[:index], mutant, *value[index + 1 :]]}
                    )


def _mutate_node(node, names):
    match node:
        case ast.BinOp(left=left, right=right):
            yield from (_replace_fields(node, op=op()) for op in ARITHMETIC)
            yield from (left, right, _replace_fields(node, left=right, right=left))
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Compare(ops=[_]):
            yield from (_replace_fields(node, ops=[op()]) for op in COMPARISONS)
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            others = (value + 1, value - 1, 0, -value, value * 1.01, value * 0.99)
            yield from (_parse_expression(repr(other)) for other in others)
        case ast.Constant(value=str(value)):
            yield from (ast.Constant(other) for other in (value.title(), value[2:]))
        case ast.Name(id=name, ctx=ast.Load()):
            yield from (
                ast.Name(other) for other in (names if name in names else _get_similar_names(name))
            )
        case ast.Attribute(value=owner, attr=name):
            yield from (
                owner,
                *(_replace_fields(node, attr=other) for other in _get_similar_names(name)),
            )
        case ast.Call(func=function, args=arguments, keywords=keywords):
            yield from arguments[:1]
            yield from [function.value] if isinstance(function, ast.Attribute) else []
            yield from (
                _replace_fields(node, args=others) for others in _mutate_sequence(arguments)
            )
            yield from (
                _replace_fields(node, keywords=others) for others in _mutate_sequence(keywords)
            )
        case ast.Tuple(elts=items) | ast.List(elts=items) if isinstance(node.ctx, ast.Load):
            yield from (_replace_fields(node, elts=others) for others in _mutate_sequence(items))
        case ast.If():
            yield from (_replace_fields(node, test=ast.Constant(value)) for value in (True, False))
        case ast.Assign(value=value) | ast.Return(value=value):
            yield ast.Pass()
            for wrapper in WRAPPERS:
                yield _replace_fields(
                    node, value=_parse_expression(wrapper.format(f"({ast.unparse(value)})"))
                )


def _mutate_sequence(items):
    """Yield copies of `items` with one item dropped, or two adjacent items swapped."""
    for index in range(len(items)):
        yield [*items[:index], *items[index + 1 :]]
        yield [*items[:index], *items[index : index + 2][::-1], *items[index + 2 :]]


def _get_similar_names(name):
    return sorted({other for group in SIMILAR_NAMES if name in group for other in group})


def _replace_fields(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _parse_expression(expression):
    return ast.parse(expression, mode="eval").body
