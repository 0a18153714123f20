package manual

import (
	"bytes"
	"html/template"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

type page struct {
	Title string
	Body  template.HTML
}

func render(source []byte) page {
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	document := markdown.Parser().Parse(text.NewReader(source))
	for _, link := range linksIn(document) {
		relink(link)
	}
	var body bytes.Buffer
	_ = markdown.Renderer().Render(&body, source, document) // A buffer takes all.
	heading, _, _ := strings.Cut(string(source), "\n")
	return page{Title: strings.TrimPrefix(heading, "# "), Body: template.HTML(body.String())} //nolint:gosec // It is our own text.
}

func linksIn(node ast.Node) (links []*ast.Link) {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if link, isLink := child.(*ast.Link); isLink {
			links = append(links, link)
		}
		links = append(links, linksIn(child)...)
	}
	return links
}

// relink points a link at the served page. One that leads into the source tree becomes its text, and the path.
func relink(link *ast.Link) {
	target := string(link.Destination)
	if strings.Contains(target, "://") {
		return
	}
	file, isInSource := strings.CutPrefix(target, "../")
	if !isInSource {
		link.Destination = []byte(strings.Replace(target, ".md", "", 1))
		return
	}
	parent := link.Parent()
	for link.HasChildren() {
		parent.InsertBefore(parent, link, link.FirstChild())
	}
	parent.ReplaceChild(parent, link, ast.NewString([]byte(" ("+file+" in Paddock's source)")))
}
