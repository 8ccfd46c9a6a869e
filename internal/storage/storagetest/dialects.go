package storagetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"html"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const azurePath = "/azure"

// Refuse answers with an error that each cloud's SDK can read.
func Refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	// Real stores repeat parts of the request, signatures included.
	RefuseSaying(w, r, status, code, r.URL.RawQuery)
}

// RefuseSaying is Refuse with a message.
func RefuseSaying(w http.ResponseWriter, r *http.Request, status int, code, message string) {
	if isAzure(r) {
		w.Header().Set("X-Ms-Error-Code", code)
	}
	w.WriteHeader(status)
	switch {
	case r.Method == http.MethodHead:
	case isGCS(r):
		_, _ = fmt.Fprintf(w, `{"error":{"code":%d,"message":%q,"errors":[{"reason":%q}]}}`, status, message, code)
	default:
		_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, html.EscapeString(message))
	}
}

func isAzure(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, azurePath+"/") }

func isGCS(r *http.Request) bool { return strings.Contains(r.URL.Path, "/storage/v1/") }

// KeyOf returns the key of the object that a request is about. It is empty for a listing.
func KeyOf(r *http.Request) string {
	if isGCS(r) {
		_, key, _ := strings.Cut(r.URL.Path, bucket+"/o/")
		return cmp.Or(key, r.URL.Query().Get("name"))
	}
	_, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, azurePath)[1:], "/")
	return key
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	if _, path, ok := strings.Cut(r.URL.Path, "/storage/v1/b/"); ok {
		s.serveGCS(w, r, path)
		return
	}
	path, azure := strings.CutPrefix(r.URL.Path, azurePath)
	name, key, _ := strings.Cut(path[1:], "/")
	switch query := r.URL.Query(); {
	case name != bucket && !strings.HasPrefix(name, bucket+"--"):
		Refuse(w, r, http.StatusNotFound, "NoSuchBucket")
	case key == "" && azure:
		s.listAzure(w, r)
	case key == "":
		s.listS3(w, r)
	case query.Has("uploads"), query.Has("uploadId"):
		s.serveS3Upload(w, r, key)
	case query.Get("comp") == "block":
		s.stageAzureBlock(w, r, key)
	case query.Get("comp") == "blocklist":
		s.commitAzureBlocks(w, r, key)
	case r.Method == http.MethodPut:
		data, _ := io.ReadAll(r.Body) // it is in memory
		stored := s.put(key, object{data, time.Now()}, r.Header.Get("If-None-Match") == "*")
		switch {
		case !stored && azure:
			Refuse(w, r, http.StatusConflict, "BlobAlreadyExists")
		case !stored:
			Refuse(w, r, http.StatusPreconditionFailed, "PreconditionFailed")
		case azure:
			w.WriteHeader(http.StatusCreated)
		default:
			for _, name := range []string{"X-Amz-Server-Side-Encryption", "X-Amz-Server-Side-Encryption-Customer-Algorithm"} {
				w.Header()[name] = r.Header[name]
			}
		}
	case r.Method == http.MethodDelete:
		s.Remove(key)
		if azure {
			w.WriteHeader(http.StatusAccepted)
		}
	default:
		s.download(w, r, key)
	}
}

func (s *Server) download(w http.ResponseWriter, r *http.Request, key string) {
	o, ok := s.get(key)
	r.Header.Set("Range", cmp.Or(r.Header.Get("X-Ms-Range"), r.Header.Get("Range")))
	switch {
	case !ok:
		Refuse(w, r, http.StatusNotFound, "NoSuchKey")
	case len(o.data) == 0 && r.Header.Get("Range") != "":
		Refuse(w, r, http.StatusRequestedRangeNotSatisfiable, "InvalidRange")
	default:
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("X-Ms-Creation-Time", o.modified.UTC().Format(http.TimeFormat))
		http.ServeContent(w, r, "", o.modified, bytes.NewReader(o.data))
	}
}

func (s *Server) pageFor(r *http.Request, token, limit string) (keys, folders []string, next string) {
	query := r.URL.Query()
	most, _ := strconv.Atoi(cmp.Or(query.Get(limit), "1000")) // the SDKs send numbers
	return s.page(query.Get("prefix"), query.Get("delimiter"), query.Get(token), most)
}

func (s *Server) listS3(w http.ResponseWriter, r *http.Request) {
	keys, folders, next := s.pageFor(r, "continuation-token", "max-keys")
	page := fmt.Appendf(nil, "<ListBucketResult><IsTruncated>%t</IsTruncated>", next != "")
	for _, key := range keys {
		o, _ := s.get(key)
		page = fmt.Appendf(page, "<Contents><Key>%s</Key><Size>%d</Size><LastModified>%s</LastModified></Contents>",
			html.EscapeString(key), len(o.data), o.modified.UTC().Format(time.RFC3339Nano))
	}
	for _, folder := range folders {
		page = fmt.Appendf(page, "<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>", html.EscapeString(folder))
	}
	if next != "" {
		page = fmt.Appendf(page, "<NextContinuationToken>%s</NextContinuationToken>", html.EscapeString(next))
	}
	_, _ = w.Write(append(page, "</ListBucketResult>"...))
}

func (s *Server) listAzure(w http.ResponseWriter, r *http.Request) {
	keys, folders, next := s.pageFor(r, "marker", "maxresults")
	page := []byte("<EnumerationResults><Blobs>")
	blob := func(key string, o object) {
		page = fmt.Appendf(page, "<Blob><Name>%s</Name><Properties><Content-Length>%d</Content-Length>"+
			"<Last-Modified>%s</Last-Modified></Properties></Blob>",
			html.EscapeString(key), len(o.data), o.modified.UTC().Format(http.TimeFormat))
	}
	for _, key := range keys {
		o, _ := s.get(key)
		blob(key, o)
	}
	for _, folder := range folders {
		page = fmt.Appendf(page, "<BlobPrefix><Name>%s</Name></BlobPrefix>", html.EscapeString(folder))
		blob(strings.TrimSuffix(folder, "/"), object{modified: time.Now()}) // as Hadoop's wasb marks folders
	}
	_, _ = fmt.Fprintf(w, "%s</Blobs><NextMarker>%s</NextMarker></EnumerationResults>", page, html.EscapeString(next))
}

func (s *Server) describeGCS(key string) map[string]any {
	o, _ := s.get(key)
	checksum := crcOf(o.data, crc32.Castagnoli)
	return map[string]any{"bucket": bucket, "name": key, "size": strconv.Itoa(len(o.data)), "updated": o.modified, "crc32c": checksum}
}

func (s *Server) serveGCS(w http.ResponseWriter, r *http.Request, path string) {
	name, key, _ := strings.Cut(path, "/o")
	key = strings.TrimPrefix(key, "/")
	_, exists := s.get(key)
	switch {
	case name != bucket, key != "" && !exists:
		Refuse(w, r, http.StatusNotFound, "notFound")
	case r.URL.Query().Get("uploadType") == "resumable":
		s.serveGCSUpload(w, r)
	case r.Method == http.MethodPost:
		s.uploadGCS(w, r)
	case key == "":
		keys, folders, next := s.pageFor(r, "pageToken", "maxResults")
		var items []any
		for _, key := range keys {
			items = append(items, s.describeGCS(key))
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"items": items, "prefixes": folders, "nextPageToken": next})
	case r.Method == http.MethodDelete:
		s.Remove(key)
	case r.URL.Query().Get("alt") == "media":
		s.download(w, r, key)
	default:
		_ = json.NewEncoder(w).Encode(s.describeGCS(key))
	}
}

// uploadGCS takes the second part of a multipart body as the object.
func (s *Server) uploadGCS(w http.ResponseWriter, r *http.Request) {
	_, parameters, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	parts := multipart.NewReader(r.Body, parameters["boundary"])
	var data []byte
	for range 2 {
		var part *multipart.Part
		if err == nil {
			part, err = parts.NextPart()
		}
		if err == nil {
			data, err = io.ReadAll(part)
		}
	}
	switch key := r.URL.Query().Get("name"); {
	case err != nil:
		Refuse(w, r, http.StatusBadRequest, "invalid")
	case !s.put(key, object{data, time.Now()}, r.URL.Query().Get("ifGenerationMatch") == "0"):
		Refuse(w, r, http.StatusPreconditionFailed, "conditionNotMet")
	default:
		_ = json.NewEncoder(w).Encode(s.describeGCS(key))
	}
}
