"""From a wide table of prices to complete returns, with an audit. It guesses no layout."""
