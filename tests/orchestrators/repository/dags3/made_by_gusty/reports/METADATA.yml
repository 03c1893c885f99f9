dependencies: [tidy]
