"""Random programs that are well typed, stratified and finite."""

import random

N, S = "number", "symbol"
WORDS = ["", "a", "b", "ab", "B", "é", "a b", 'q\\"', "\\\\", "'", "10", "-2"]
PATTERNS = ["a.*", "..", "[a-z]*", "\\\\w+", "(a|b)b?", "[^a]", ".*[0-9]"]


def generate(seed):
    return Generator(random.Random(seed)).program()


class Generator:
    def __init__(self, chance):
        self.chance = chance
        self.kinds = {}
        self.names = 0

    def program(self):
        lines, complete = [], []
        for layer in range(4):
            group = [self.relation(layer) for _ in range(self.chance.randint(1 + (not layer), 3))]
            for name in group:
                attributes = ", ".join(f"a{i}: {kind}" for i, kind in enumerate(self.kinds[name]))
                lines += [f".decl {name}({attributes})", f".output {name}"]
                for _ in range(self.chance.randint(0, 2) if layer else 9):
                    lines.append(f"{name}({', '.join(map(self.constant, self.kinds[name]))}).")
                if layer:
                    lines.append(self.rule(name, complete, []))
                    lines += [
                        self.rule(name, complete, group) for _ in range(self.chance.randint(0, 2))
                    ]
            complete += group
        return "\n".join([*lines, ""])

    def relation(self, layer):
        name = f"r{len(self.kinds)}"
        arity = self.chance.choice([0, 1, 1, 2, 2, 2, 3] if layer else [2, 2, 3])
        self.kinds[name] = [self.chance.choice([N, N, S]) for _ in range(arity)]
        return name

    def constant(self, kind):
        return str(self.chance.randint(-2, 4)) if kind == N else f'"{self.chance.choice(WORDS)}"'

    def fresh(self, kind, scope):
        self.names += 1
        scope[kind].append(f"v{self.names}")
        return scope[kind][-1]

    def value(self, kind, scope):
        if scope[kind] and self.chance.random() < 0.85:
            return self.chance.choice(scope[kind])
        return self.constant(kind)

    def term(self, kind, scope, depth=2):
        if not depth or self.chance.random() < 0.5:
            return self.value(kind, scope)
        x, y = (self.term(N, scope, depth - 1) for _ in range(2))
        s, t = (self.term(S, scope, depth - 1) for _ in range(2))
        if kind == S:
            cut = f'substr("abcdef", {x}, {y})'
            return self.chance.choice([f"cat({s}, {t})", f"to_string({x})", f"max({s}, {t})", cut])
        operator = self.chance.choice(["+", "-", "*", "band", "bxor", "lor"])
        divided = f"({x} {self.chance.choice('/%')} ({y} * {y} + 1))"
        both = f"({x} {operator} {y})"
        return self.chance.choice(
            [both, both, divided, f"min({x}, {y})", f"strlen({s})", f"(-({x}))"]
        )

    def atom(self, name, scope, binds=True):
        before = {kind: list(names) for kind, names in scope.items()}
        arguments = []
        for kind in self.kinds[name]:
            roll = self.chance.random()
            if roll < 0.2:
                arguments.append("_")
            elif roll < 0.25 or not binds:
                arguments.append(self.term(kind, before, 1))
            elif roll < 0.5 and scope[kind]:
                arguments.append(self.chance.choice(scope[kind]))
            else:
                arguments.append(self.fresh(kind, scope))
        return f"{name}({', '.join(arguments)})"

    def condition(self, scope, complete):
        roll = self.chance.random()
        if roll < 0.35:
            return "!" + self.atom(self.chance.choice(complete), scope, binds=False)
        if roll < 0.5:
            first = self.chance.choice(
                [f'match("{self.chance.choice(PATTERNS)}"', f"contains({self.value(S, scope)}"]
            )
            return f"{self.chance.choice(['', '!'])}{first}, {self.term(S, scope, 1)})"
        kind = self.chance.choice([N, N, S])
        operator = self.chance.choice(["!=", "!=", "<", "<=", ">", ">=", "="])
        return f"{self.value(kind, scope)} {operator} {self.term(kind, scope)}"

    def aggregate(self, scope, shared, complete):
        inner = {kind: list(names) for kind, names in shared.items()}
        wide = [name for name in complete if self.kinds[name]]
        body = [
            self.atom(self.chance.choice(wide), inner) for _ in range(self.chance.randint(1, 2))
        ]
        if self.chance.random() < 0.4:
            body.append(self.condition(inner, complete))
        own = {kind: [name for name in inner[kind] if name not in shared[kind]] for kind in inner}
        function = self.chance.choice(["count", "sum", "min", "max"] if own[N] else ["count"])
        target = "" if function == "count" else self.chance.choice(own[N])
        return f"{self.fresh(N, scope)} = {function} {target} : {{ {', '.join(body)} }}"

    def rule(self, head, complete, recursive):
        scope = {N: [], S: []}
        body = [self.atom(self.chance.choice(complete), scope)]
        # Soufflé cannot always share a recursive atom's variable with an aggregate.
        shared = {kind: list(names) for kind, names in scope.items()}
        for _ in range(self.chance.randint(bool(recursive), 2)):
            body.append(self.atom(self.chance.choice(recursive or complete), scope))
        if self.chance.random() < 0.35:
            body.append(self.aggregate(scope, shared, complete))
        if self.chance.random() < 0.1:
            bounds = f"{self.value(N, scope)} % 4, {self.value(N, scope)} % 4"
            body.append(f"{self.fresh(N, scope)} = range({bounds})")
        if self.chance.random() < 0.5:
            body.append(self.condition(scope, complete))
        if self.chance.random() < 0.25:
            body.append(f"({self.condition(scope, complete)}; {self.condition(scope, complete)})")
        arguments = []
        for kind in self.kinds[head]:
            value = self.term(kind, scope)
            arguments.append(self.fresh(kind, scope))
            bound = (
                f"{arguments[-1]} * {arguments[-1]} < 30"
                if kind == N
                else f"strlen({arguments[-1]}) < 4"
            )
            body += [f"{arguments[-1]} = {value}", *([bound] if recursive else [])]
        return f"{head}({', '.join(arguments)}) :- {', '.join(body)}."
