package js

// Globals lists the globals that the engine adds to the language's.
func Globals() []string { return library().Globals() }
