north: {tables: [shops, stock]}
south: {tables: [shops], paused: true}
